/* All the loops, for the instruction set that the including file is compiled for. */
#pragma once

#include "models/kernels/dense_loops.h"
#include "models/kernels/gp_loops.h"
#include "models/kernels/matrix_loops.h"
#include "models/kernels/network_loops.h"
#include "models/kernels/scaling_loops.h"
#include "models/kernels/svr_loops.h"

#define DEFINE_KERNELS(set)                                                                                            \
    const Kernels kernels_##set = {.name = #set,                                                                       \
                                   .dot = dot,                                                                         \
                                   .add_scaled = add_scaled,                                                           \
                                   .exp = exp_in_place,                                                                \
                                   .panel_product = panel_product,                                                     \
                                   .float_product = float_product,                                                     \
                                   .float_dot = float_dot,                                                             \
                                   .widened_dot = widened_dot,                                                         \
                                   .add_widened = add_widened,                                                         \
                                   .packed_forward = packed_forward,                                                   \
                                   .packed_backward = packed_backward,                                                 \
                                   .squared_distance = squared_distance,                                               \
                                   .gp_ages = gp_ages,                                                                 \
                                   .gp_terms = gp_terms,                                                               \
                                   .gp_slopes = gp_slopes,                                                             \
                                   .scale_rows = scale_rows,                                                           \
                                   .add_unscaled = add_unscaled,                                                       \
                                   .kernel_row = kernel_row,                                                           \
                                   .kernel_sum = kernel_sum,                                                           \
                                   .add_two_rows = add_two_rows,                                                       \
                                   .add_scaled_floats = add_scaled_floats,                                             \
                                   .smo_step = smo_step,                                                               \
                                   .smo_partner = smo_partner,                                                         \
                                   .network_add = network_add,                                                         \
                                   .network_error = network_error,                                                     \
                                   .add_decay = add_decay,                                                             \
                                   .lbfgs_direction = lbfgs_direction,                                                 \
                                   .lbfgs_remember = lbfgs_remember}
