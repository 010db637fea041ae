#include "predictor/energy/regression.h"

#include "common/macros.h"

#include <errno.h>
#include <lapacke.h>
#include <math.h>

#define ROUNDING 1e-13
#define REWEIGHTINGS 8

double regression_predict(const struct regression *problem, size_t row, const double *solution)
{
    const double *values = regression_row(problem, row);
    double sum = 0;
    for (size_t column = 0; column < problem->columns; column++)
        sum += values[column] * solution[column];
    return sum;
}

void normal_equations_start(struct normal_equations *equations, const struct regression *problem)
{
    *equations = (struct normal_equations){.size = problem->columns};
    for (size_t i = 0; i < problem->columns; i++)
        equations->matrix[i][i] = problem->penalties[i];
}

void normal_equations_add(struct normal_equations *equations, const double *row, double weight,
                          double pull)
{
    for (size_t i = 0; i < equations->size; i++) {
        if (row[i] == 0)
            continue;
        double weighted = weight * row[i];
        for (size_t j = 0; j <= i; j++)
            equations->matrix[i][j] += weighted * row[j];
        equations->right[i] += pull * row[i];
    }
}

/* Cholesky's method with pivoting, which stops before the unknowns that the others explain. On a
 * diagonal of ones, that does not depend on their units. */
void normal_equations_solve(const struct normal_equations *equations, const bool *is_free,
                            double *solution)
{
    enum {
        MOST = REGRESSION_MOST_COLUMNS
    };
    double factor[MOST][MOST], scales[MOST], right[MOST], work[2 * MOST];
    size_t unknowns[MOST];
    lapack_int size = 0, rank = 0, pivots[MOST];
    for (size_t i = 0; i < equations->size; i++) {
        solution[i] = 0;
        if ((is_free && !is_free[i]) || !(equations->matrix[i][i] > 0))
            continue;
        unknowns[size] = i;
        scales[size] = 1 / sqrt(equations->matrix[i][i]);
        for (lapack_int j = 0; j <= size; j++)
            factor[size][j] = equations->matrix[i][unknowns[j]] * scales[size] * scales[j];
        size++;
    }
    /* Our lower triangle, row after row, is LAPACK's upper one. */
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'U', size, *factor, MOST, pivots, &rank, ROUNDING, work);
    for (lapack_int i = 0; i < rank; i++)
        right[i] = equations->right[unknowns[pivots[i] - 1]] * scales[pivots[i] - 1];
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', rank, 1, *factor, MOST, right, MOST);
    for (lapack_int i = 0; i < rank; i++)
        solution[unknowns[pivots[i] - 1]] = right[i] * scales[pivots[i] - 1];
}

static void least_squares(const struct regression *problem, struct normal_equations *equations)
{
    normal_equations_start(equations, problem);
    for (size_t row = 0; row < problem->rows; row++)
        normal_equations_add(equations, regression_row(problem, row), problem->weights[row],
                             problem->weights[row] * problem->targets[row]);
}

void regression_ridge(const struct regression *problem, double *solution)
{
    struct normal_equations equations;
    least_squares(problem, &equations);
    normal_equations_solve(&equations, NULL, solution);
}

/* Returns the held unknown whose growth would lower the loss fastest, or -1 if none would. */
static int steepest(const struct normal_equations *equations, const bool *is_free,
                    const double *solution)
{
    int best = -1;
    double best_slope = 0;
    for (size_t i = 0; i < equations->size; i++) {
        double slope = equations->right[i];
        for (size_t j = 0; j < equations->size; j++)
            slope -= equations->matrix[MAX(i, j)][MIN(i, j)] * solution[j];
        if (!is_free[i] && slope > fmax(best_slope, ROUNDING * fabs(equations->right[i]))) {
            best = (int)i;
            best_slope = slope;
        }
    }
    return best;
}

/* Moves towards the best solution in the free unknowns, and holds the first that reaches 0 on the
 * way. Returns whether it arrived. */
static bool advance(const struct normal_equations *equations, bool *is_free, double *solution)
{
    double goal[REGRESSION_MOST_COLUMNS], step = 1;
    normal_equations_solve(equations, is_free, goal);
    int blocker = -1;
    for (size_t i = 0; i < equations->size; i++) {
        if (goal[i] < 0 && solution[i] / (solution[i] - goal[i]) <= step) {
            step = solution[i] / (solution[i] - goal[i]);
            blocker = (int)i;
        }
    }
    for (size_t i = 0; i < equations->size; i++)
        solution[i] = fmax(0, solution[i] + step * (goal[i] - solution[i]));
    if (blocker >= 0) {
        is_free[blocker] = false;
        solution[blocker] = 0;
    }
    return blocker < 0;
}

/* Lawson and Hanson's active set method, with their bound on the rounds. */
void regression_nonnegative(const struct regression *problem, double *solution)
{
    struct normal_equations equations;
    least_squares(problem, &equations);
    bool is_free[REGRESSION_MOST_COLUMNS] = {0};
    for (size_t i = 0; i < equations.size; i++)
        solution[i] = 0;
    for (size_t round = 0; round < 3 * equations.size; round++) {
        int next = steepest(&equations, is_free, solution);
        if (next < 0)
            break;
        is_free[next] = true;
        while (!advance(&equations, is_free, solution))
            continue;
    }
}

int regression_robust(const struct regression *problem, double threshold, double *solution)
{
    AUTO_FREE double *weights = calloc(problem->rows, sizeof *weights);
    if (!weights)
        return -ENOMEM;
    struct regression reweighted = *problem;
    reweighted.weights = weights;
    regression_nonnegative(problem, solution);
    for (int round = 1; round < REWEIGHTINGS; round++) {
        for (size_t row = 0; row < problem->rows; row++) {
            double error = fabs(problem->targets[row] - regression_predict(problem, row, solution));
            weights[row] = problem->weights[row] * threshold / fmax(error, threshold);
        }
        regression_nonnegative(&reweighted, solution);
    }
    return 0;
}
