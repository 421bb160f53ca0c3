// REQUIRES: host
// BUILD: %cc %s -o %t
// RUN: not %t 2>&1 | FileCheck %s
// CHECK: omptarget error: __tgt_activate_record_replay: Ferry does not support LLVM's record

int __tgt_activate_record_replay(long device, unsigned long bytes, void *address, int is_record);

int main(void) { return __tgt_activate_record_replay(0, 0, 0, 1); }
