/* One step of the Viterbi algorithm. Costs are negative log-probabilities in fixed point. */
kernel void hmm(global int *place, global const ushort *transitions, global const ushort *emissions,
                global uint *trellis, int states, int step, int symbol)
{
    int state = get_global_id(0);
    if (state >= states)
        return;
    uint best = step == 0 ? 0 : UINT_MAX;
    if (step > 0) {
        for (int from = 0; from < states; from++)
            best = min(best, trellis[(step - 1) * states + from] + transitions[state * states + from]);
    }
    trellis[step * states + state] = best + emissions[symbol * states + state];
    if (state == 0)
        *place = PLACE;
}
