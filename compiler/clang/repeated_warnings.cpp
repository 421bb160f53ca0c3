// Leaves out a warning that clang has given as it read the same file for the host or another device.
//
// `ferry cc` names a file that the steps of one command share, with a line for each warning.

#include "action.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace clang;

namespace {

struct Filter : DiagnosticConsumer {
  Filter(std::unique_ptr<DiagnosticConsumer> Printer, StringRef List, StringRef Source)
      : Printer(std::move(Printer)), Source(Source),
        Shown(List, Failure, llvm::sys::fs::OF_Append) {
    if (auto Text = llvm::MemoryBuffer::getFileAsStream(List))
      for (llvm::line_iterator Line(**Text); !Line.is_at_end(); ++Line)
        Earlier.insert(*Line);
    Shown.SetUnbuffered();
  }

  bool wasShown(const Diagnostic &Warning) {
    SmallString<256> Key(Source);
    if (Warning.hasSourceManager())
      Key += Warning.getLocation().printToString(Warning.getSourceManager());
    Warning.FormatDiagnostic(Key);
    llvm::replace(Key, '\n', ' ');
    if (!Failure)
      Shown << (Key + "\n").str();
    return Earlier.contains(Key);
  }

  void HandleDiagnostic(DiagnosticsEngine::Level Level, const Diagnostic &It) override {
    // A note goes with what it follows.
    if (Level != DiagnosticsEngine::Note)
      IsHiding = Level == DiagnosticsEngine::Warning && wasShown(It);
    if (IsHiding)
      return;
    DiagnosticConsumer::HandleDiagnostic(Level, It);
    Printer->HandleDiagnostic(Level, It);
  }

  void BeginSourceFile(const LangOptions &Options, const Preprocessor *Reader) override {
    Printer->BeginSourceFile(Options, Reader);
  }
  void EndSourceFile() override { Printer->EndSourceFile(); }
  void finish() override { Printer->finish(); }

  std::unique_ptr<DiagnosticConsumer> Printer;
  std::string Source;
  std::error_code Failure;
  llvm::raw_fd_ostream Shown;
  llvm::StringSet<> Earlier;
  bool IsHiding = false;
};

struct Installer : ASTConsumer {
  explicit Installer(CompilerInstance &Compiler) {
    DiagnosticsEngine &Engine = Compiler.getDiagnostics();
    const char *List = std::getenv("FERRY_INTERNAL_WARNINGS");
    // `-verify` looks for its own consumer.
    if (List && Engine.ownsClient() && !Compiler.getDiagnosticOpts().VerifyDiagnostics)
      Engine.setClient(
          new Filter(Engine.takeClient(), List, Compiler.getFrontendOpts().Inputs[0].getFile()));
  }
};

const FrontendPluginRegistry::Add<Action<Installer>> Registration("ferry-repeated-warnings", "");

} // namespace
