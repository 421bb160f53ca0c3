// What the passes need and LLVM's C interface lacks. missing.rs declares each.

#include "llvm-c/Core.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Transforms/IPO/Internalize.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace {

// The kind cannot be set, so the unit is made again.
void changeEmissionKind(Module &M, DICompileUnit::DebugEmissionKind To,
                        function_ref<bool(DICompileUnit &)> IsWanted) {
  NamedMDNode *Units = M.getNamedMetadata("llvm.dbg.cu");
  if (!Units)
    return;
  DebugInfoFinder Finder;
  Finder.processModule(M);
  DenseMap<Metadata *, DICompileUnit *> Replacements;
  for (unsigned Index = 0; Index < Units->getNumOperands(); Index++) {
    auto *U = cast<DICompileUnit>(Units->getOperand(Index));
    if (!IsWanted(*U))
      continue;
    Replacements[U] = DICompileUnit::getDistinct(
        M.getContext(), U->getSourceLanguage(), U->getFile(), U->getProducer(), U->isOptimized(),
        U->getFlags(), U->getRuntimeVersion(), U->getSplitDebugFilename(), To, {}, {}, {}, {}, {},
        0, U->getSplitDebugInlining(), U->getDebugInfoForProfiling(), U->getNameTableKind(),
        U->getRangesBaseAddress(), U->getSysRoot(), U->getSDK());
    Units->setOperand(Index, Replacements[U]);
  }
  auto Redirect = [&](MDNode *Node) {
    for (unsigned Index = 0; Index < Node->getNumOperands(); Index++)
      if (DICompileUnit *New = Replacements.lookup(Node->getOperand(Index)))
        Node->replaceOperandWith(Index, New);
  };
  for_each(Finder.subprograms(), Redirect);
  for_each(Finder.scopes(), Redirect);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (F.getSubprogram() && F.getSubprogram()->getUnit()->getEmissionKind() == To)
        I.dropDbgRecords();
  if (!Replacements.empty())
    for (GlobalVariable &Variable : M.globals())
      Variable.eraseMetadata(LLVMContext::MD_dbg);
}

DIExpression *withoutAddressSpace(DIExpression *Expression) {
  SmallVector<uint64_t> Kept;
  for (DIExpression::ExprOperand Operation : Expression->expr_ops()) {
    // It ends `DW_OP_constu, SPACE, DW_OP_swap, DW_OP_xderef`.
    if (Operation.getOp() == dwarf::DW_OP_xderef && Kept.size() >= 3)
      Kept.pop_back_n(3);
    else
      Operation.appendToVector(Kept);
  }
  return DIExpression::get(Expression->getContext(), Kept);
}

} // namespace

extern "C" {

LLVMBasicBlockRef ferry_split_before(LLVMValueRef V) {
  auto *I = unwrap<Instruction>(V);
  return wrap(I->getParent()->splitBasicBlock(I));
}

void ferry_move_before(LLVMValueRef V, LLVMValueRef Other) {
  unwrap<Instruction>(V)->moveBefore(unwrap<Instruction>(Other)->getIterator());
}

void ferry_add_destructor(LLVMValueRef V) {
  constexpr int LowestPriority = 65535;
  appendToGlobalDtors(*unwrap<Function>(V)->getParent(), unwrap<Function>(V), LowestPriority);
}

bool ferry_inline(LLVMValueRef Call) {
  InlineFunctionInfo Unused;
  return InlineFunction(*unwrap<CallBase>(Call), Unused).isSuccess();
}

void ferry_keep_in_memory(LLVMValueRef V) { DemoteRegToStack(*unwrap<Instruction>(V)); }

void ferry_drop_poison_flags(LLVMValueRef V) {
  unwrap<Instruction>(V)->dropPoisonGeneratingFlags();
}

void ferry_allow_any_operands(LLVMValueRef V) {
  unwrap<Instruction>(V)->dropUBImplyingAttrsAndMetadata();
}

void ferry_replace_incoming(LLVMValueRef Phi, LLVMBasicBlockRef Old, LLVMValueRef V,
                            LLVMBasicBlockRef New) {
  unwrap<PHINode>(Phi)->setIncomingValueForBlock(unwrap(Old), unwrap(V));
  unwrap<PHINode>(Phi)->replaceIncomingBlockWith(unwrap(Old), unwrap(New));
}

void ferry_drop_loop_hints(LLVMValueRef V, const char *Prefix) {
  auto *Branch = unwrap<Instruction>(V);
  if (MDNode *Loop = Branch->getMetadata(LLVMContext::MD_loop))
    Branch->setMetadata(LLVMContext::MD_loop,
                        makePostTransformationMetadata(Branch->getContext(), Loop, {Prefix}, {}));
}

bool ferry_have_same_code(LLVMValueRef A, LLVMValueRef B) {
  GlobalNumberState Numbers;
  return FunctionComparator(unwrap<Function>(A), unwrap<Function>(B), &Numbers).compare() == 0;
}

LLVMValueRef ferry_base_and_offset(LLVMModuleRef M, LLVMValueRef Pointer, int64_t *Bytes) {
  const DataLayout &Layout = unwrap(M)->getDataLayout();
  APInt Offset(Layout.getIndexTypeSizeInBits(unwrap(Pointer)->getType()), 0);
  Value *Base = unwrap(Pointer)->stripAndAccumulateConstantOffsets(Layout, Offset, true);
  *Bytes = Offset.getSExtValue();
  return wrap(Base);
}

void ferry_remove_dead_constant_users(LLVMValueRef V) {
  unwrap<Constant>(V)->removeDeadConstantUsers();
}

void ferry_set_pinned(LLVMModuleRef M, LLVMValueRef *Values, size_t Count, bool IsPinned) {
  SmallVector<GlobalValue *> Globals;
  for (LLVMValueRef V : ArrayRef(Values, Count))
    Globals.push_back(unwrap<GlobalValue>(V));
  if (IsPinned)
    appendToUsed(*unwrap(M), Globals);
  else
    removeFromUsedLists(*unwrap(M), [&](Constant *C) { return is_contained(Globals, C); });
}

void ferry_rename_module_flag(LLVMModuleRef M, const char *From, const char *To) {
  NamedMDNode *Flags = unwrap(M)->getModuleFlagsMetadata();
  LLVMContext &Context = unwrap(M)->getContext();
  for (unsigned Index = 0; Flags && Index < Flags->getNumOperands(); Index++) {
    MDNode *Flag = Flags->getOperand(Index);
    if (cast<MDString>(Flag->getOperand(1))->getString() == From)
      Flags->setOperand(Index,
                        MDNode::get(Context, {Flag->getOperand(0), MDString::get(Context, To),
                                              Flag->getOperand(2)}));
  }
}

// Gives null, or why it failed.
char *ferry_link_needed(LLVMModuleRef Into, const char *Path) {
  Module &M = *unwrap(Into);
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return LLVMCreateMessage(File.getError().message().c_str());
  auto Library = getOwningLazyBitcodeModule(std::move(*File), M.getContext());
  if (!Library)
    return LLVMCreateMessage(toString(Library.takeError()).c_str());
  (*Library)->setTargetTriple(M.getTargetTriple());
  (*Library)->setDataLayout(M.getDataLayout());
  auto Hide = [](Module &Linked, const StringSet<> &Added) {
    internalizeModule(Linked, [&](const GlobalValue &G) { return !Added.contains(G.getName()); });
  };
  bool Failed = Linker::linkModules(M, std::move(*Library), Linker::LinkOnlyNeeded, Hide);
  return Failed ? LLVMCreateMessage("it does not link") : nullptr;
}

LLVMModuleRef ferry_copy_part(LLVMModuleRef M, LLVMValueRef *Globals, size_t Count,
                              size_t DefinedCount) {
  SmallPtrSet<const Value *, 32> Defined;
  for (LLVMValueRef Global : ArrayRef(Globals, DefinedCount))
    Defined.insert(unwrap(Global));
  ValueToValueMapTy Copies;
  std::unique_ptr<Module> Part =
      CloneModule(*unwrap(M), Copies, [&](const GlobalValue *It) { return Defined.contains(It); });
  for (LLVMValueRef &Global : MutableArrayRef(Globals, Count))
    Global = wrap(Copies[unwrap(Global)]);
  return wrap(Part.release());
}

void ferry_remove_note(LLVMModuleRef M, const char *Name) {
  if (NamedMDNode *Note = unwrap(M)->getNamedMetadata(Name))
    Note->eraseFromParent();
}

char *ferry_linked_processor() { return LLVMCreateMessage(codegen::getMCPU().c_str()); }

void ferry_drop_debug_info(LLVMValueRef F) { stripDebugInfo(*unwrap<Function>(F)); }

void ferry_drop_unasked_lines(LLVMModuleRef M) {
  auto IsUnasked = [](DICompileUnit *Unit) { return Unit->getFlags() == "ferry-unasked"; };
  if (NamedMDNode *Units = unwrap(M)->getNamedMetadata("llvm.dbg.cu"))
    if (any_of(Units->operands(), [&](MDNode *It) { return IsUnasked(cast<DICompileUnit>(It)); }))
      StripDebugInfo(*unwrap(M));
}

void ferry_allow_preemption(LLVMValueRef Global) {
  unwrap<GlobalValue>(Global)->setDSOLocal(false);
}

void ferry_unfold_constant_users(LLVMValueRef Global) {
  convertUsersOfConstantsToInstructions(unwrap<Constant>(Global));
}

char *ferry_demangle(const char *Name) { return LLVMCreateMessage(demangle(Name).c_str()); }

void ferry_keep_only_lines(LLVMModuleRef M, bool IsForAll) {
  changeEmissionKind(*unwrap(M), DICompileUnit::DebugDirectivesOnly, [&](DICompileUnit &Unit) {
    return (IsForAll || Unit.isOptimized()) && !Unit.isDebugDirectivesOnly() &&
           Unit.getEmissionKind() != DICompileUnit::NoDebug;
  });
}

void ferry_make_debug_info_portable(LLVMModuleRef M) {
  changeEmissionKind(*unwrap(M), DICompileUnit::LineTablesOnly,
                     [](DICompileUnit &Unit) { return Unit.isDebugDirectivesOnly(); });
  for (Function &F : *unwrap(M))
    for (Instruction &I : instructions(F))
      for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
        Record.setExpression(withoutAddressSpace(Record.getExpression()));
  for (DICompileUnit *Unit : unwrap(M)->debug_compile_units())
    for (DIGlobalVariableExpression *Variable : Unit->getGlobalVariables())
      Variable->replaceOperandWith(1, withoutAddressSpace(Variable->getExpression()));
}

void ferry_remark(LLVMValueRef At, bool IsDone, const char *Text, size_t Length) {
  auto *I = unwrap<Instruction>(At);
  StringRef Message(Text, Length);
  if (IsDone)
    I->getContext().diagnose(OptimizationRemark("ferry", "Tuned", I) << Message);
  else
    I->getContext().diagnose(OptimizationRemarkMissed("ferry", "NotTuned", I) << Message);
}

// Removes the half-written output, as a compiler's own fatal error does.
[[noreturn]] void ferry_fail() {
  sys::RunInterruptHandlers();
  sys::Process::Exit(1, true);
}
}
