#include "host/files/observer.h"

const mv_file_observer *mv_file_watcher;
bool mv_watches_files;
void (*mv_before_file_call)(void);
