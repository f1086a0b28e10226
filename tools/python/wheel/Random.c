// LLVM's archives call this, which glibc has only since 2.36. With it the wheel
// also runs on Ubuntu 22.04 and RHEL 9.
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

uint32_t arc4random(void) {
  uint32_t number = 0;
  if (getentropy(&number, sizeof(number)) != 0)
    abort();
  return number;
}
