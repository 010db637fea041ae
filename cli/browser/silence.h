/* Why a browser has ended without a report. */
#ifndef CLI_BROWSER_SILENCE_H
#define CLI_BROWSER_SILENCE_H

/* Says so on standard error. `milestones` has the letters of preload/browser/milestones.h, and
 * `status` is the program's exit status. */
void browser_explain_silence(const char *program, const char *milestones, int status);

#endif
