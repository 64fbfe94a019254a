// Preloaded into a program, this keeps Highway to what a CPU with AVX2 and no AVX-512 has.
#include <hwy/targets.h>

namespace {

[[gnu::constructor]] void keep_to_avx2() {
  hwy::DisableTargets(HWY_AVX2 - 1);  // The better ones have the lower bits.
}

}  // namespace
