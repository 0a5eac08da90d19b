! Built once for each value of PART. MPI knows MPI_IN_PLACE and MPI_STATUS_IGNORE by their addresses in the executable.
program part
  use mpi
  implicit none
  integer :: rank, total, got, error
  character(8) :: word
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, word)
  total = 10**PART
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Sendrecv(rank, 1, MPI_INTEGER, mod(rank + 1, 3), 5, got, 1, MPI_INTEGER, MPI_ANY_SOURCE, 5, &
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  print '(i0, ": ", a, 3(" ", i0))', rank, trim(word), total, got, maxval(abs(MPI_STATUS_IGNORE))
  call MPI_Finalize(error)
end program
