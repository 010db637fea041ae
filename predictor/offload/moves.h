/* When policy auto changes sides: the price of a move, against what staying has cost and will. */
#ifndef PREDICTOR_OFFLOAD_MOVES_H
#define PREDICTOR_OFFLOAD_MOVES_H

#include "predictor/offload/forecast.h"

/* `present` is where the work is, and is returned unless a move is worth its price. */
int moves_choose_place(const struct outlook *outlook, const struct forecast *forecast, int present);

/* Whether local work will soon be worth moving, if it goes on so. */
bool moves_one_is_in_sight(const struct outlook *outlook, const struct forecast *forecast);

/* How many such batches to count on, this one included. */
double moves_rounds_ahead(const struct outlook *outlook, const struct forecast *forecast);

/* The work has gone to `server`, or with 0 come home. */
void moves_note_made(struct scheduler_track *track, uint64_t server, double now);

/* A batch has run in `place`; adds up what another would have saved. */
void moves_note_missed(struct scheduler_track *track, const struct forecast *forecast, int place);

#endif
