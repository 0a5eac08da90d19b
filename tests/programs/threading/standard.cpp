// The threads of C++20, on two ranks.
#include <atomic>
#include <barrier>
#include <cassert>
#include <condition_variable>
#include <future>
#include <mpi.h>
#include <stdexcept>
#include <string>
#include <thread>

static int peer;

static int exchange(int tag) {
    int got = -1;
    MPI_Sendrecv(&tag, 1, MPI_INT, peer, tag, &got, 1, MPI_INT, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return got;
}

static int throw_across_call(int tag) {
    try {
        throw std::runtime_error(std::to_string(tag));
    } catch (const std::exception &) {
        exchange(tag);
        throw;
    }
}

static void futures() {
    auto value = std::async(std::launch::async, exchange, 1);
    auto failure = std::async(std::launch::async, throw_across_call, 2);
    try {
        throw_across_call(3);
    } catch (const std::exception &error) {
        assert(error.what() == std::string("3"));
    }
    assert(value.get() == 1);
    try {
        failure.get();
        assert(false);
    } catch (const std::exception &error) {
        assert(error.what() == std::string("2"));
    }
}

static void atomics() {
    std::atomic<int> got{0};
    std::barrier meeting(2);
    std::jthread worker([&] {
        got = exchange(4);
        got.notify_one();
        meeting.arrive_and_wait();
    });
    got.wait(0);
    meeting.arrive_and_wait();
    assert(got == 4);
}

static int shared_value() {
    static int value = exchange(5);
    return value;
}

static void statics() {
    std::jthread other(shared_value);
    assert(shared_value() == 5);
}

static void timeout() {
    std::mutex mutex;
    std::condition_variable never;
    std::unique_lock lock(mutex);
    std::jthread other(exchange, 6);
    assert(!never.wait_for(lock, std::chrono::hours(1), [] { return false; }));
}

int main(int argc, char **argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    futures();
    atomics();
    statics();
    timeout();
    MPI_Finalize();
}
