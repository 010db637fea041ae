/*
 * Support vector regression on a long table, after Portnoy and Koenker. A fit to a sample shows
 * which rows lie clearly above or below it. Their loss is linear, so each side merges into one row.
 * If every merged row is still on its side afterwards, the solution is exact.
 */
#include "predictor/energy/regression.h"

#include "common/macros.h"
#include "common/random.h"
#include "predictor/energy/statistics.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define MOST_ROUNDS 4

enum side {
    ABOVE, /* these two are also their merged rows' places */
    BELOW,
    WITHIN, /* epsilon, where there is no loss */
    KEPT
};

struct screening {
    const struct regression *whole;
    double epsilon;
    struct regression part;
    unsigned char *sides;
};

static double error_of(const struct regression *problem, size_t row, const double *solution)
{
    return problem->targets[row] - regression_predict(problem, row, solution);
}

static enum side side_of(double error, double epsilon)
{
    return error > epsilon ? ABOVE : error < -epsilon ? BELOW : WITHIN;
}

/* Makes the row at `place` the weighted mean of itself and the whole's `row`. */
static void merge(struct screening *screening, size_t place, size_t row, double weight)
{
    struct regression *part = &screening->part;
    part->weights[place] += weight;
    double share = weight / part->weights[place], *values = part->matrix + place * part->columns;
    for (size_t i = 0; i < part->columns; i++)
        values[i] += share * (regression_row(screening->whole, row)[i] - values[i]);
    part->targets[place] += share * (screening->whole->targets[row] - part->targets[place]);
}

static size_t add_place(struct regression *part)
{
    memset(part->matrix + part->rows * part->columns, 0, part->columns * sizeof *part->matrix);
    part->targets[part->rows] = part->weights[part->rows] = 0;
    return part->rows++;
}

static int solve_sample(struct screening *screening, size_t count, double *solution)
{
    const struct regression *whole = screening->whole;
    uint64_t seed = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = (size_t)random_below(&seed, whole->rows);
        merge(screening, add_place(&screening->part), row,
              whole->weights[row] * (double)whole->rows / (double)count);
    }
    return regression_interior_point(&screening->part, screening->epsilon, solution);
}

/* Keeps the `count` rows that are nearest to a bend in the loss. */
static int choose_sides(struct screening *screening, size_t count, const double *solution)
{
    const struct regression *whole = screening->whole;
    AUTO_FREE struct weighted_value *distances = calloc(whole->rows, sizeof *distances);
    if (!distances)
        return -ENOMEM;
    for (size_t row = 0; row < whole->rows; row++)
        distances[row] = (struct weighted_value){
            fabs(fabs(error_of(whole, row, solution)) - screening->epsilon), 1};
    double near = statistics_quantile(distances, whole->rows, (double)count / (double)whole->rows);
    for (size_t row = 0; row < whole->rows; row++) {
        double error = error_of(whole, row, solution);
        bool is_near = fabs(fabs(error) - screening->epsilon) <= near;
        screening->sides[row] =
            (unsigned char)(is_near ? KEPT : side_of(error, screening->epsilon));
    }
    return 0;
}

static int solve_merged(struct screening *screening, double *solution)
{
    size_t places[] = {[ABOVE] = SIZE_MAX, [BELOW] = SIZE_MAX};
    screening->part.rows = 0;
    for (size_t row = 0; row < screening->whole->rows; row++) {
        enum side side = screening->sides[row];
        if (side < WITHIN && places[side] == SIZE_MAX)
            places[side] = add_place(&screening->part);
        if (side != WITHIN)
            merge(screening, side == KEPT ? add_place(&screening->part) : places[side], row,
                  screening->whole->weights[row]);
    }
    return regression_interior_point(&screening->part, screening->epsilon, solution);
}

/* Keeps the rows that have changed sides, and returns whether there were any. */
static bool keep_strays(struct screening *screening, const double *solution)
{
    bool has_strays = false;
    for (size_t row = 0; row < screening->whole->rows; row++) {
        enum side side = side_of(error_of(screening->whole, row, solution), screening->epsilon);
        if (screening->sides[row] != KEPT && screening->sides[row] != side) {
            screening->sides[row] = KEPT;
            has_strays = true;
        }
    }
    return has_strays;
}

int regression_support_vector(const struct regression *problem, double epsilon, double *solution)
{
    size_t rows = problem->rows;
    size_t count = (size_t)pow((double)(problem->columns + 1) * (double)rows, 2.0 / 3);
    if (3 * count > rows)
        return regression_interior_point(problem, epsilon, solution);

    AUTO_FREE double *numbers = malloc(rows * (problem->columns + 2) * sizeof *numbers);
    AUTO_FREE unsigned char *sides = malloc(rows);
    if (!numbers || !sides)
        return -ENOMEM;
    struct screening screening = {problem, epsilon, *problem, sides};
    screening.part.rows = 0;
    screening.part.targets = numbers;
    screening.part.weights = numbers + rows;
    screening.part.matrix = numbers + 2 * rows;
    int result = solve_sample(&screening, count, solution);
    if (result == 0)
        result = choose_sides(&screening, count, solution);
    for (int round = 0; round < MOST_ROUNDS && result == 0; round++) {
        result = solve_merged(&screening, solution);
        if (result == 0 && !keep_strays(&screening, solution))
            return 0;
    }
    return result < 0 ? result : regression_interior_point(problem, epsilon, solution);
}
