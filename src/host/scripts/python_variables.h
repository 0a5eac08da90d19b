/* os.environ is a copy that is made when Python starts, so getenv would never hear what a script asks for. */
#ifndef MV_PYTHON_VARIABLES_H
#define MV_PYTHON_VARIABLES_H

/* Has the running copy also call getenv for each name that it looks up there. It holds the global lock. */
void mv_python_watch_variables(void);

#endif
