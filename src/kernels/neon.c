#include "kernels/vector.h"

#ifdef MINIML_ARM

#include <arm_neon.h>

#include "kernels/vector_neon.h"

#define KERNEL_TABLE miniml_kernels_neon
#include "kernels/template_table.h"

#endif
