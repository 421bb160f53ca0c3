// The least that an offload runtime could do for a region: one empty launch, and a wait. Preloaded
// under the `nowait` chain, it shows how much of that time is libomp's.

__global__ void nothing() {}

extern "C" {

void __tgt_register_lib() {}
void __tgt_unregister_lib() {}
void __tgt_target_data_begin_mapper() {}
void __tgt_target_data_end_mapper() {}

int __tgt_target_kernel() {
  nothing<<<1, 1, 0, cudaStreamPerThread>>>();
  return cudaStreamSynchronize(cudaStreamPerThread);
}
}
