// Open MPI's C++ bindings, with each kind of callback. For 2 ranks.
#undef NDEBUG
#include <assert.h>
#include <mpi.h>

static int raised, deletions;

static void add(const void *in, void *inout, int count, const MPI::Datatype &type) {
    assert(count == 1 && type == MPI::INT);
    *static_cast<int *>(inout) += *static_cast<const int *>(in);
}

static void note_error(MPI::Comm &comm, int *code, ...) {
    assert(comm == MPI::COMM_WORLD);
    raised = MPI::Get_error_class(*code);
}

static int copy(const MPI::Comm &, int, void *, void *value, void *copied, bool &flag) {
    *static_cast<void **>(copied) = value;
    flag = true;
    return MPI::SUCCESS;
}

static int forget(MPI::Comm &, int, void *, void *state) {
    ++*static_cast<int *>(state);
    return MPI::SUCCESS;
}

int main() {
    MPI::Init();
    MPI::Intracomm &world = MPI::COMM_WORLD;
    int word = world.Get_rank() + 1, sum;
    MPI::Op op;
    op.Init(add, true);
    world.Allreduce(&word, &sum, 1, MPI::INT, op);
    op.Free();
    assert(sum == 3);

    int key = MPI::Comm::Create_keyval(copy, forget, &deletions);
    world.Set_attr(key, &word);
    world.Dup().Free();
    world.Delete_attr(key);
    MPI::Comm::Free_keyval(key);
    assert(deletions == 2);

    MPI::Errhandler handler = MPI::Comm::Create_errhandler(note_error);
    world.Set_errhandler(handler);
    handler.Free();
    MPI_Send(&word, 1, MPI_INT, 2, 0, world);
    assert(raised == MPI::ERR_RANK);

    world.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        world.Send(&word, -1, MPI::INT, 0, 0);
        raised = MPI::mpi_errno; // where Open MPI has been built without exceptions
    } catch (MPI::Exception &error) {
        raised = error.Get_error_class();
    }
    assert(raised == MPI::ERR_COUNT);
    MPI::Finalize();
}
