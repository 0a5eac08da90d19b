// A plug-in that brings the C++ runtime along, and waits for the other ranks while an exception is in flight.
#include <exception>
#include <iostream>
#include <mpi.h>
#include <sstream>

extern "C" int plugin_add(int step) {
    std::set_terminate(std::abort);
    std::ostringstream text;
    try {
        throw step;
    } catch (int) {
        MPI_Barrier(MPI_COMM_WORLD);
        try {
            throw;
        } catch (int again) {
            text << again;
        }
    }
    return std::stoi(text.str());
}
