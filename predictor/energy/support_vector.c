/*
 * Linear support vector regression by a primal-dual interior point method. A row's loss is a
 * variable with three lower bounds: error - epsilon, -error - epsilon, and 0. Each Newton step
 * eliminates the rows' own variables, which leaves one weighted least-squares problem.
 */
#include "predictor/energy/regression.h"

#include "common/macros.h"

#include <errno.h>
#include <math.h>

#define BOUNDS 3
#define MOST_STEPS 100
#define SMALL_GAP 1e-9
#define CENTRING 0.2     /* each step aims at this share of the present duality gap */
#define STEP_MARGIN 0.99 /* and goes this share of the way to the nearest bound */

/* How a bound's slack changes with the row's prediction. */
static const double signs[BOUNDS] = {1, -1, 0};

struct row_state {
    double slacks[BOUNDS], duals[BOUNDS];
    double slack_steps[BOUNDS], dual_steps[BOUNDS];
    double loss_step, loss_slope; /* the loss moves by step + slope * the prediction's move */
};

static void start_row(struct row_state *state, double error, double epsilon, double weight)
{
    double loss = fabs(error) + 1;
    for (int k = 0; k < BOUNDS; k++) {
        state->slacks[k] = loss - signs[k] * error + fabs(signs[k]) * epsilon;
        state->duals[k] = weight / BOUNDS;
    }
}

static void eliminate_row(struct row_state *state, const double *row, double weight, double barrier,
                          struct normal_equations *equations)
{
    double ratios[BOUNDS], pushes[BOUNDS];
    for (int k = 0; k < BOUNDS; k++) {
        ratios[k] = state->duals[k] / state->slacks[k];
        pushes[k] = barrier / state->slacks[k];
    }
    double sum = ratios[0] + ratios[1] + ratios[2], lean = ratios[0] - ratios[1];
    state->loss_step = (pushes[0] + pushes[1] + pushes[2] - weight) / sum;
    state->loss_slope = -lean / sum;
    double stiffness = (4 * ratios[0] * ratios[1] + ratios[2] * (ratios[0] + ratios[1])) / sum;
    normal_equations_add(equations, row, stiffness,
                         pushes[0] - pushes[1] - lean * state->loss_step);
}

/* Returns the longest step, up to `length`, that keeps the row's slacks and duals positive. */
static double plan_row(struct row_state *state, double move, double barrier, double length)
{
    for (int k = 0; k < BOUNDS; k++) {
        double slack_step = state->loss_step + (state->loss_slope + signs[k]) * move;
        double dual_step =
            (barrier - state->duals[k] * slack_step) / state->slacks[k] - state->duals[k];
        if (slack_step < 0)
            length = fmin(length, -STEP_MARGIN * state->slacks[k] / slack_step);
        if (dual_step < 0)
            length = fmin(length, -STEP_MARGIN * state->duals[k] / dual_step);
        state->slack_steps[k] = slack_step;
        state->dual_steps[k] = dual_step;
    }
    return length;
}

static double duality_gap(const struct regression *problem, const struct row_state *states)
{
    double gap = 0;
    for (size_t row = 0; row < problem->rows; row++) {
        for (int k = 0; k < BOUNDS; k++)
            gap += states[row].slacks[k] * states[row].duals[k];
    }
    return gap;
}

static void take_step(const struct regression *problem, struct row_state *states, double barrier,
                      double *solution)
{
    struct normal_equations equations;
    normal_equations_start(&equations, problem);
    for (size_t i = 0; i < problem->columns; i++) {
        equations.matrix[i][i] *= 2;
        equations.right[i] = -equations.matrix[i][i] * solution[i];
    }
    for (size_t row = 0; row < problem->rows; row++)
        eliminate_row(&states[row], regression_row(problem, row), problem->weights[row], barrier,
                      &equations);
    double direction[REGRESSION_MOST_COLUMNS], length = 1;
    normal_equations_solve(&equations, NULL, direction);

    for (size_t row = 0; row < problem->rows; row++)
        length =
            plan_row(&states[row], regression_predict(problem, row, direction), barrier, length);
    for (size_t row = 0; row < problem->rows; row++) {
        for (int k = 0; k < BOUNDS; k++) {
            states[row].slacks[k] += length * states[row].slack_steps[k];
            states[row].duals[k] += length * states[row].dual_steps[k];
        }
    }
    for (size_t i = 0; i < problem->columns; i++)
        solution[i] += length * direction[i];
}

int regression_interior_point(const struct regression *problem, double epsilon, double *solution)
{
    AUTO_FREE struct row_state *states = calloc(problem->rows, sizeof *states);
    if (!states)
        return -ENOMEM;
    for (size_t i = 0; i < problem->columns; i++)
        solution[i] = 0;
    for (size_t row = 0; row < problem->rows; row++)
        start_row(&states[row], problem->targets[row], epsilon, problem->weights[row]);
    for (int step = 0; step < MOST_STEPS; step++) {
        double gap = duality_gap(problem, states);
        if (!(gap > SMALL_GAP))
            break;
        take_step(problem, states, CENTRING * gap / (double)(BOUNDS * problem->rows), solution);
    }
    return 0;
}
