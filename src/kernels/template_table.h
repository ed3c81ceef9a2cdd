/* Every kernel, written once over a vector_ISA.h, and the table KERNEL_TABLE that lists them. */
#include "kernels/template_lanes.h"

#include "kernels/template_activate.h"
#include "kernels/template_curves.h"
#include "kernels/template_dots.h"
#include "kernels/template_doubles.h"
#include "kernels/template_move.h"
#include "kernels/template_multiply.h"
#include "kernels/template_near.h"
#include "kernels/template_noise.h"
#include "kernels/template_rows.h"
#include "kernels/template_update.h"

#include "kernels/template_lists.h"

const miniml_kernels KERNEL_TABLE = {
    .name = ISA_NAME,
    .lanes = LANES,
    .panel = PANEL,
    .multiply = multiply,
    .multiply_near = multiply_near,
    .multiply_sampled = multiply_sampled,
    .collect = collect,
    .dots = dots,
    .multiply_lists = multiply_lists,
    .dot_lists = dot_lists,
    .copy = copy_cells,
    .transpose = transpose_cells,
    .mark = mark,
    .count = count_marks,
    .list = list_marks,
    .activate = activate,
    .differentiate = differentiate,
    .loss = loss,
    .update = update_weights,
    .update_rows = update_rows,
    .decay = decay_weights,
    .squash = squash,
    .trace = trace,
    .retrace = retrace,
    .gate = gate,
    .ungate = ungate,
    .drop = drop,
    .jitter = jitter,
    .finite = all_finite,
    .scale = scale_row,
    .mend = mend_row,
    .combine = combine,
    .tally = tally,
    .doubles = {widen, multiply_doubles, multiply_sparse, pass_symmetric, rotate_strip,
                reflect_strip},
};
