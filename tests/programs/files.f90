! Fortran's units. "input" holds 100 at the start. With an argument, ranks race.
program files
  use mpi
  implicit none
  integer :: rank, ierror, total, sender, i, unit, record

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  open (newunit=unit, file='input')
  read (unit, *) total
  close (unit)
  if (total /= 100) error stop

  open (newunit=unit, file='records', access='direct', recl=4, form='unformatted')
  write (unit, rec=rank + 1) rank
  flush (unit) ! races
  if (command_argument_count() > 0) read (unit, rec=1) record ! races
  read (unit, rec=rank + 1) record
  close (unit)

  open (newunit=unit, status='scratch')
  write (unit, *) rank
  close (unit)

  if (rank > 0) call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, ierror)
  if (rank == 0) then
    do i = 1, 2
      call MPI_Recv(sender, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    end do
    call execute_command_line('mkdir out')
    open (newunit=unit, file='out/new', status='new')
    close (unit)
    open (newunit=unit, file='input')
    write (unit, '(i0)') total + 1
    close (unit)
    open (newunit=unit, file='log', position='append')
    write (unit, '(i0)') total
    close (unit)
    open (newunit=unit, file='stale', status='old')
    close (unit, status='delete')
  end if
  call MPI_Finalize(ierror)
end program files
