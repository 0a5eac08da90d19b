! Each rank writes a record through a view, and reads its neighbour's. With an argument, the syncs are left out.
program records
    use mpi
    implicit none
    integer :: rank, ranks, file, error, count, status(MPI_STATUS_SIZE), record(3)
    integer(kind=MPI_OFFSET_KIND) :: offset

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_File_open(MPI_COMM_WORLD, "records", MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error)
    offset = 0
    call MPI_File_set_view(file, offset, MPI_INTEGER, MPI_INTEGER, "external32", MPI_INFO_NULL, error)
    record = rank + 1
    call MPI_File_write_ordered(file, record, 3, MPI_INTEGER, status, error) ! races
    if (command_argument_count() == 0) call MPI_File_sync(file, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (command_argument_count() == 0) call MPI_File_sync(file, error)
    offset = 3 * mod(rank + 1, ranks)
    call MPI_File_read_at(file, offset, record, 3, MPI_INTEGER, status, error) ! races
    call MPI_Get_count(status, MPI_INTEGER, count, error)
    if (count /= 3 .or. any(record /= mod(rank + 1, ranks) + 1)) error stop 1
    call MPI_File_close(file, error)
    if (file /= MPI_FILE_NULL) error stop 2
    call MPI_Finalize(error)
end program
