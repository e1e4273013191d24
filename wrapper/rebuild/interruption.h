/* A signal that asks a rebuild to stop is noted, so that it ends between two steps and takes back what is unproved. */
#pragma once

void interruptions_catch(void);

/* That signal, or 0. */
int interruption(void);

/* For one that came while fpcc stood in for a child. 0 changes nothing. */
void interruption_note(int number);
