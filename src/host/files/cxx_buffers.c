/* Lets host/files/transfers.h see how far a std::filebuf has been read. Its layout is part of libstdc++'s interface. */
#include "host/files/transfers.h"
#include "host/process.h"

typedef struct filebuf {
    const void *virtuals;
    mv_get_area area;
    const void *put_area[3], *locale, *mutex[5];
    FILE *file; /* the start of its std::__basic_file */
} filebuf;

MV_EXPORT long _ZNSt12__basic_fileIcE6xsgetnEPcl(FILE **file, char *to, long bytes);
MV_EXPORT bool _ZNSt13basic_filebufIcSt11char_traitsIcEE19_M_terminate_outputEv(filebuf *buffer);

/* Every read goes through this. */
long _ZNSt12__basic_fileIcE6xsgetnEPcl(FILE **file, char *to, long bytes) {
    const mv_get_area *area = &MV_CONTAINER(file, filebuf, file)->area;
    mv_open_file *open = mv_running && *file ? mv_open_file_at(fileno(*file)) : NULL;
    if (open)
        open->filling = area->start == to ? area : NULL;
    return MV_REAL(_ZNSt12__basic_fileIcE6xsgetnEPcl)(file, to, bytes);
}

/* This comes before a seek and before closing, while the buffer is still as it was. */
bool _ZNSt13basic_filebufIcSt11char_traitsIcEE19_M_terminate_outputEv(filebuf *buffer) {
    if (buffer->file)
        mv_before_closing(buffer->file);
    return MV_REAL(_ZNSt13basic_filebufIcSt11char_traitsIcEE19_M_terminate_outputEv)(buffer);
}
