#include "kernels/vector.h"

#include "kernels/vector_portable.h"

#define KERNEL_TABLE miniml_kernels_portable
#include "kernels/template_table.h"
