/* Searching a large program's text takes a small machine seconds, so what was found is kept for
 * later runs. */
#ifndef PRELOAD_OPENCL_PLACE_STUDY_H
#define PRELOAD_OPENCL_PLACE_STUDY_H

struct arena;
struct names;
struct recipe;

/* As habits_find(). */
struct habits *study_habits(const struct recipe *recipe);

/* As names_find(). */
int study_names(const struct recipe *recipe, struct arena *arena, struct names *names);

#endif
