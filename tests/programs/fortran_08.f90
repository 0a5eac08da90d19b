! With `use mpi_f08`: a section of an array as a buffer, and the sentinels. With an argument it then deadlocks.
program modern
  use mpi_f08
  implicit none
  integer :: rank, total, turn
  integer, asynchronous :: grid(3, 3)
  type(MPI_Request) :: requests(1)
  type(MPI_Comm) :: graph
  logical :: weighted
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Dist_graph_create(MPI_COMM_WORLD, 1, [rank], [1], [1 - rank], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph)
  call MPI_Dist_graph_neighbors_count(graph, total, turn, weighted)
  if (weighted) error stop 'the graph has weights'
  call MPI_Comm_free(graph)
  total = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  grid = 10 + rank
  if (MPI_SUBARRAYS_SUPPORTED) then
    call MPI_Irecv(grid(2, :), 3, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Send(grid(1, :), 3, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD)
  else
    call MPI_Ibarrier(MPI_COMM_WORLD, requests(1))
    call MPI_Sendrecv(grid(1, :), 3, MPI_INTEGER, 1 - rank, 0, grid(2, :), 3, MPI_INTEGER, 1 - rank, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end if
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE)
  print '(i0, ":", *(1x, i0))', rank, total, grid(:, 3)
  do turn = 1, command_argument_count()
    call MPI_Recv(total, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! starves
  end do
  call MPI_Finalize()
end program
