/* Searching a large program for its habits takes a small machine seconds, so what was found is kept
 * for later runs. */
#ifndef PRELOAD_OPENCL_PLACE_STUDY_H
#define PRELOAD_OPENCL_PLACE_STUDY_H

struct recipe;

/* As habits_find(). */
struct habits *study_habits(const struct recipe *recipe);

#endif
