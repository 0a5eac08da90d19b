! Scenarios for `use mpi`; the first argument names one. Lines of output start with the rank.
module scenarios
  use mpi
  implicit none
  integer :: rank, ranks, ierr
  integer :: handled = 0
contains
  subroutine say(label, numbers)
    character(*), intent(in) :: label
    integer, intent(in) :: numbers(:)
    print '(i0, ": ", a, *(1x, i0))', rank, label, numbers
  end subroutine

  integer function next_ticket()
    integer, save :: tickets = 0
    tickets = tickets + rank + 1
    next_ticket = tickets
  end function

  subroutine own_state()
    integer :: mine(50000), ticket, unit, from_file, from_scratch, from_input, status
    common /block/ mine
    character(16) :: name
    mine = rank
    ticket = next_ticket()
    write (name, '("unit", i0)') rank
    open (10, file=name)
    open (newunit=unit, status='scratch', form='unformatted')
    write (10, *) 100 + rank
    write (unit) 200 + rank
    call MPI_Barrier(MPI_COMM_WORLD, ierr)
    rewind (10)
    rewind (unit)
    read (10, *) from_file
    read (unit) from_scratch
    write (10, '(a)') 'left open'
    from_input = 0
    if (rank == 0) read (*, *, iostat=status) from_input
    ticket = next_ticket()
    call say('state', [sum(mine), ticket, from_file, from_scratch, from_input])
  end subroutine

  subroutine empty_input()
    integer :: number, status
    number = 0
    if (rank == 0) call MPI_Barrier(MPI_COMM_WORLD, ierr)
    read (*, *, iostat=status) number
    if (rank > 0) call MPI_Barrier(MPI_COMM_WORLD, ierr)
    call say('input', [number, status])
  end subroutine

  subroutine sentinels()
    integer, volatile :: absolute
    integer :: total, got, type, requests(2)
    integer(MPI_ADDRESS_KIND) :: address(1)
    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    absolute = 40 + rank
    call MPI_Get_address(absolute, address(1), ierr)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, type, ierr)
    call MPI_Type_commit(type, ierr)
    call MPI_Bcast(MPI_BOTTOM, 1, type, 1, MPI_COMM_WORLD, ierr)
    call MPI_Type_free(type, ierr)
    call MPI_Irecv(got, 1, MPI_INTEGER, modulo(rank - 1, ranks), 5, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Isend(rank, 1, MPI_INTEGER, modulo(rank + 1, ranks), 5, MPI_COMM_WORLD, requests(2), ierr)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierr)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
    call say('sentinels', [total, absolute, got, MPI_STATUS_IGNORE(MPI_TAG), MPI_STATUSES_IGNORE(MPI_TAG, 1)])
  end subroutine

  subroutine keep_left(in, inout, count, type)
    integer :: count, type, in(count), inout(count)
    if (type == MPI_INTEGER) inout = in
  end subroutine

  subroutine reductions()
    logical :: truths(3)
    complex(8) :: product
    real(8) :: pair(2)
    integer(8) :: large
    integer :: op, first
    call MPI_Allreduce(rank == 0, truths(1), 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, ierr)
    call MPI_Allreduce(rank == 0, truths(2), 1, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD, ierr)
    call MPI_Allreduce(rank < 2, truths(3), 1, MPI_LOGICAL, MPI_LXOR, MPI_COMM_WORLD, ierr)
    call MPI_Allreduce((1d0, 1d0), product, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD, ierr)
    call MPI_Allreduce([-abs(rank - 1d0), 1d0 * rank], pair, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD, ierr)
    call MPI_Allreduce(2_8**40, large, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD, ierr)
    call MPI_Op_create(keep_left, .false., op, ierr)
    call MPI_Allreduce(rank + 7, first, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierr)
    call MPI_Op_free(op, ierr)
    call say('reductions', [transfer(truths, [0]), nint(product%re), nint(product%im), nint(pair(2)), &
                            int(large / 2_8**40), first])
  end subroutine

  subroutine note_error(comm, code)
    integer :: comm, code, ignored
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, handled, ignored)
  end subroutine

  subroutine error_handler()
    integer :: handler, code, class
    call MPI_Comm_create_errhandler(note_error, handler, ierr)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, ierr)
    call MPI_Errhandler_free(handler, ierr)
    call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, code)
    call MPI_Error_class(code, class, ierr)
    call say('handler', [handled - MPI_ERR_RANK, class - MPI_ERR_RANK])
  end subroutine

  subroutine on_query(state, status, error)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), error
    call MPI_Status_set_cancelled(status, .false., error)
    call MPI_Status_set_elements(status, MPI_INTEGER, int(state), error)
  end subroutine

  subroutine on_free(state, error)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: error
    state = state + 100
    error = MPI_SUCCESS
  end subroutine

  subroutine on_cancel(state, complete, error)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: error
    state = state + merge(10, 1, complete)
    error = MPI_SUCCESS
  end subroutine

  subroutine generalized()
    integer(MPI_ADDRESS_KIND), volatile :: state
    integer :: request, status(MPI_STATUS_SIZE), count
    state = 3
    call MPI_Grequest_start(on_query, on_free, on_cancel, state, request, ierr)
    call MPI_Cancel(request, ierr)
    call MPI_Grequest_complete(request, ierr)
    call MPI_Wait(request, status, ierr)
    call MPI_Get_count(status, MPI_INTEGER, count, ierr)
    call say('generalized', [count, int(state)])
  end subroutine

  subroutine attributes()
    integer(MPI_ADDRESS_KIND) :: bound, copied
    integer :: key, twin
    logical :: found(2)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, bound, found(1), ierr)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND, ierr)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 2_MPI_ADDRESS_KIND**40 + rank, ierr)
    call MPI_Comm_dup(MPI_COMM_WORLD, twin, ierr)
    call MPI_Comm_get_attr(twin, key, copied, found(2), ierr)
    call MPI_Comm_free(twin, ierr)
    call MPI_Comm_delete_attr(MPI_COMM_WORLD, key, ierr)
    call MPI_Comm_free_keyval(key, ierr)
    call say('attributes', [count(found), merge(1, 0, bound >= 32767 .and. bound <= huge(0)), int(copied - 2_8**40)])
  end subroutine

  subroutine draw()
    real :: number
    call random_number(number)
    call say('random', [int(number * 1e6)])
  end subroutine

  subroutine race(polls)
    logical, intent(in) :: polls
    integer :: got, request, i, status(MPI_STATUS_SIZE)
    logical :: done
    if (rank > 0) call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, ierr)
    do i = 1, merge(ranks - 1, 0, rank == 0)
      call MPI_Irecv(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, ierr)
      done = .not. polls
      do while (.not. done)
        call MPI_Test(request, done, status, ierr)
      end do
      call MPI_Wait(request, status, ierr)
      call say('got', [got])
    end do
  end subroutine

  subroutine deadlock()
    integer :: got
    call say('before', [rank])
    if (rank > 0) call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, ierr)
    if (rank > 0) return
    call MPI_Recv(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    call MPI_Recv(got, 1, MPI_INTEGER, 2, 0, MPI_COMM_WORLD, & ! starves
                  MPI_STATUS_IGNORE, ierr)
    call say('after', [got])
  end subroutine
end module

program fortran
  use scenarios
  implicit none
  character(32) :: scenario
  integer :: number
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  call get_command_argument(1, scenario)
  select case (scenario)
  case ('all')
    call own_state()
    call sentinels()
    call reductions()
    call generalized()
    call attributes()
    call error_handler()
  case ('input')
    call empty_input()
  case ('random')
    call draw()
  case ('random-race')
    call draw()
    call race(.false.)
  case ('race', 'polls')
    call race(scenario == 'polls')
  case ('deadlock')
    call deadlock()
  case ('bad-key')
    call MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_KEYVAL_INVALID, 0_MPI_ADDRESS_KIND, ierr) ! has no key
  case ('stop')
    if (rank == 1) stop ! stops
  case ('error-stop')
    if (rank == 1) error stop 7 ! gives up
  case ('bad-read')
    if (rank == 1) read (scenario, *) number ! misreads
  end select
  call MPI_Finalize(ierr)
  stop
end program
