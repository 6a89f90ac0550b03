/* Every cubic step is one kernel: many rows times a packed panel of PANEL columns. */
#include "models/linear_algebra.h"

#include <math.h>
#include <string.h>

#include "models/kernels/kernels.h"

double vector_dot(const double *a, const double *b, size_t count) {
    return kernels()->dot(a, b, count);
}

void vector_add_scaled(double *sum, double factor, const double *values, size_t count) {
    kernels()->add_scaled(sum, factor, values, count);
}

void vector_exp(double *values, size_t count) {
    kernels()->exp(values, count);
}

static double *panel_create(size_t depth) {
    return memory_check(aligned_alloc(64, MAX(depth, 1) * PANEL * sizeof(double)));
}

/* The panel's columns become `width` rows of a matrix. */
static void pack_rows(const double *rows, size_t stride, size_t width, size_t depth, double *panel) {
    if (width < PANEL)
        memset(panel, 0, depth * PANEL * sizeof(double));
    for (size_t k = 0; k < depth; k++)
        for (size_t row = 0; row < width; row++)
            panel[k * PANEL + row] = rows[row * stride + k];
}

/* Writes `product` at rows from `first_row` and columns from `first_column`, and its mirror image. */
static void store_symmetric(const double *product, size_t first_row, size_t rows, size_t first_column, size_t width,
                            double *matrix, size_t stride) {
    for (size_t row = 0; row < rows; row++)
        memcpy(matrix + (first_row + row) * stride + first_column, product + row * PANEL, width * sizeof(double));
    for (size_t column = 0; column < width; column++)
        for (size_t row = 0; row < rows; row++)
            matrix[(first_column + column) * stride + first_row + row] = product[row * PANEL + column];
}

void gram_matrix(const double *a, size_t rows, size_t columns, double *product) {
    enum { DEPTH = 200 };
    AUTO_FREE double *turned = NEW(double, (columns * DEPTH));
    AUTO_FREE double *panel = panel_create(DEPTH), *part = panel_create(columns);
    memset(product, 0, columns * columns * sizeof(double));
    for (size_t first_row = 0; first_row < rows; first_row += DEPTH) {
        const size_t depth = MIN(rows - first_row, DEPTH);
        for (size_t k = 0; k < depth; k++)
            for (size_t column = 0; column < columns; column++)
                turned[column * DEPTH + k] = a[(first_row + k) * columns + column];
        for (size_t first = 0; first < columns; first += PANEL) {
            const size_t width = MIN(columns - first, PANEL);
            pack_rows(turned + first * DEPTH, DEPTH, width, depth, panel);
            kernels()->panel_product(turned + first * DEPTH, DEPTH, columns - first, depth, panel, part);
            for (size_t row = first; row < columns; row++)
                vector_add_scaled(product + row * columns + first, 1, part + (row - first) * PANEL, width);
        }
    }
    for (size_t row = 0; row < columns; row++)
        for (size_t column = 0; column < row; column++)
            product[column * columns + row] = product[row * columns + column];
}

static bool factor_block(double *block, size_t size, size_t stride) {
    for (size_t column = 0; column < size; column++) {
        double *pivot_row = block + column * stride;
        const double square = pivot_row[column] - vector_dot(pivot_row, pivot_row, column);
        if (!(square > 0))
            return false;
        pivot_row[column] = sqrt(square);
        for (size_t row = column + 1; row < size; row++) {
            double *entries = block + row * stride;
            entries[column] = (entries[column] - vector_dot(entries, pivot_row, column)) / pivot_row[column];
        }
    }
    return true;
}

/* rows = rows times the inverse of the transposed triangular block */
static void divide_by_block(const double *block, size_t block_stride, size_t width, double *rows, size_t stride,
                            size_t count, double *product) {
    _Alignas(64) double inverse[PANEL * PANEL] = {0};
    for (size_t k = 0; k < width; k++) {
        inverse[k * PANEL + k] = 1;
        cholesky_forward(block + k * block_stride + k, width - k, block_stride, inverse + k * PANEL + k);
    }
    kernels()->panel_product(rows, stride, count, width, inverse, product);
    for (size_t row = 0; row < count; row++)
        memcpy(rows + row * stride, product + row * PANEL, width * sizeof(double));
}

static void subtract_product(const double *product, size_t rows, size_t width, double *matrix, size_t stride) {
    for (size_t row = 0; row < rows; row++)
        vector_add_scaled(matrix + row * stride, -1, product + row * PANEL, width);
}

bool cholesky_factor(double *matrix, size_t size, size_t stride) {
    AUTO_FREE double *panel = panel_create(size), *product = panel_create(size);
    for (size_t first = 0; first < size; first += PANEL) {
        const size_t width = MIN(size - first, PANEL), rows = size - first;
        double *known = matrix + first * stride, *block = known + first;
        pack_rows(known, stride, width, first, panel);
        kernels()->panel_product(known, stride, rows, first, panel, product);
        subtract_product(product, rows, width, block, stride);
        if (!factor_block(block, width, stride))
            return false;
        if (rows > width)
            divide_by_block(block, stride, width, block + width * stride, stride, rows - width, product);
    }
    return true;
}

void cholesky_forward(const double *factor, size_t size, size_t stride, double *vector) {
    for (size_t row = 0; row < size; row++)
        vector[row] = (vector[row] - vector_dot(factor + row * stride, vector, row)) / factor[row * stride + row];
}

void cholesky_solve(const double *factor, size_t size, size_t stride, double *vector) {
    cholesky_forward(factor, size, stride, vector);
    for (size_t row = size; row-- > 0;) {
        vector[row] /= factor[row * stride + row];
        vector_add_scaled(vector, -vector[row], factor + row * stride, row);
    }
}

/* upper, which starts zeroed, becomes the transposed inverse of L. */
static void invert_factor(const double *factor, size_t size, size_t stride, double *upper) {
    AUTO_FREE double *panel = panel_create(size), *product = panel_create(size);
    for (size_t first = 0; first < size; first += PANEL) {
        const size_t width = MIN(size - first, PANEL);
        pack_rows(factor + first * stride, stride, width, first, panel);
        for (size_t row = 0; row < first; row += PANEL)
            kernels()->panel_product(upper + row * size + row, size, PANEL, first - row, panel + row * PANEL,
                                     product + row * PANEL);
        subtract_product(product, first, width, upper + first, size);
        for (size_t k = first; k < first + width; k++)
            upper[k * size + k] = 1;
        divide_by_block(factor + first * stride + first, stride, width, upper + first, size, first + width, product);
    }
}

void cholesky_inverse(const double *factor, size_t size, size_t stride, double *inverse) {
    AUTO_FREE double *upper = NEW(double, (size * size));
    AUTO_FREE double *panel = panel_create(size), *product = panel_create(size);
    invert_factor(factor, size, stride, upper);
    for (size_t first = 0; first < size; first += PANEL) {
        const size_t width = MIN(size - first, PANEL);
        pack_rows(upper + first * size + first, size, width, size - first, panel);
        kernels()->panel_product(upper + first, size, first + width, size - first, panel, product);
        store_symmetric(product, 0, first + width, first, width, inverse, size);
    }
}
