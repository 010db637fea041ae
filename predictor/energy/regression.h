/*
 * Penalised linear regression for a few dozen columns. Each solver minimises
 *
 *     sum over rows of weight * loss(target - row . solution)
 *         + sum over columns of penalty * solution^2
 *
 * in time proportional to the rows. A column that the others explain wholly gets 0.
 */
#ifndef PREDICTOR_ENERGY_REGRESSION_H
#define PREDICTOR_ENERGY_REGRESSION_H

#include <stdbool.h>
#include <stddef.h>

#define REGRESSION_MOST_COLUMNS 40

struct regression {
    size_t rows, columns;
    double *matrix; /* row after row */
    double *targets, *weights;
    double penalties[REGRESSION_MOST_COLUMNS];
};

/* Squared loss. */
void regression_ridge(const struct regression *problem, double *solution);

/* Squared loss, and no part of the solution is negative. */
void regression_nonnegative(const struct regression *problem, double *solution);

/* The same, but the loss grows only linearly past `threshold` (Huber's). Returns 0 or -ENOMEM. */
int regression_robust(const struct regression *problem, double threshold, double *solution);

/* The loss is how far the error's size passes `epsilon`. Returns 0 or -ENOMEM. */
int regression_support_vector(const struct regression *problem, double epsilon, double *solution);

/* For the solvers themselves. */

/* The same as regression_support_vector, on all rows at once. */
int regression_interior_point(const struct regression *problem, double epsilon, double *solution);

/* matrix . x = right. Only the lower triangle of the symmetric matrix is filled. */
struct normal_equations {
    size_t size;
    double matrix[REGRESSION_MOST_COLUMNS][REGRESSION_MOST_COLUMNS];
    double right[REGRESSION_MOST_COLUMNS];
};

/* Starts with the penalties alone. */
void normal_equations_start(struct normal_equations *equations, const struct regression *problem);

/* Adds weight * row * row' to the matrix, and pull * row to the right side. */
void normal_equations_add(struct normal_equations *equations, const double *row, double weight,
                          double pull);

/* Holds at 0 the unknowns that `is_free` excludes, unless that is NULL. */
void normal_equations_solve(const struct normal_equations *equations, const bool *is_free,
                            double *solution);

static inline const double *regression_row(const struct regression *problem, size_t row)
{
    return problem->matrix + row * problem->columns;
}

double regression_predict(const struct regression *problem, size_t row, const double *solution);

#endif
