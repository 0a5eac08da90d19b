! As variables.c, for Fortran.
#define SEND(buffer, count, type) call MPI_Send_init(buffer, count, type, 0, 0, MPI_COMM_SELF, r, e); call free(r)

module fields
  use mpi
  implicit none
  integer :: r, e, levels(4)
  real(8), allocatable :: pressure(:, :)
contains
  subroutine free(request)
    integer :: request
    call MPI_Request_free(request, e)
  end subroutine
end module

subroutine send_integers(integers)
  use fields
  integer :: integers(*)
  SEND(integers, 2, MPI_INTEGER)
  integers(1) = 0
end subroutine

subroutine send_section(section)
  use fields
  real :: section(1)
  SEND(section, 8, MPI_REAL)
end subroutine

subroutine probe()
  include 'mpif.h'
  integer :: status, e, address
  logical :: flag
  call MPI_Iprobe(0, 0, MPI_COMM_SELF, flag, status, e) ! bounds status
  call MPI_Get_address(e, address, e) ! bounds address
end subroutine

subroutine old_style()
  use fields
  integer :: n, m, words(4)
  real :: work(8), x, halves(2)
  common /sizes/ n, m, x
  equivalence (words(4), halves(1))
  SEND(n, 2, MPI_INTEGER)
  SEND(x, 1, MPI_REAL)
  SEND(x, 1, MPI_INTEGER) ! type /sizes/
  SEND(n, 13, MPI_BYTE) ! bounds /sizes/
  SEND(words, 20, MPI_BYTE)
  SEND(halves, 2, MPI_REAL)
  SEND(work(5), 2, MPI_INTEGER)
  SEND(work, 2, MPI_INTEGER) ! type work
  SEND(work(2), 8, MPI_REAL) ! bounds work
  call send_integers(work)
  call send_section(work)
  call probe()
end subroutine

! The optimiser gives the temporary the place of a variable that is not in use yet.
subroutine temporaries()
  use fields
  integer :: later(2)
  real(8) :: sums(2)
  call MPI_Allreduce([1d0, dble(r)], sums, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_SELF, e)
  SEND(later, 2, MPI_INTEGER)
end subroutine

program variables
  use fields
  implicit none
  type cell
    integer :: id
    real(8) :: volume
  end type
  type(cell) :: one
  integer(8) :: total
  complex(8) :: wave(2)
  logical :: is_done
  character(8) :: text
  real, allocatable :: line(:)
  call MPI_Init(e)
  allocate(pressure(2, 3), line(4))
  SEND(levels, 5, MPI_INTEGER) ! bounds levels
  SEND(total, 1, MPI_INTEGER) ! type total
  SEND(total, 1, MPI_INTEGER8)
  SEND(wave, 2, MPI_DOUBLE_COMPLEX)
  SEND(wave, 2, MPI_COMPLEX) ! type wave
  SEND(is_done, 1, MPI_LOGICAL)
  SEND(text, 8, MPI_CHARACTER)
  SEND(one%volume, 1, MPI_REAL) ! type one
  SEND(pressure, 6, MPI_DOUBLE_PRECISION)
  SEND(pressure, 6, MPI_REAL) ! type pressure
  SEND(pressure(1, 3), 3, MPI_DOUBLE_PRECISION) ! bounds pressure
  SEND(line, 4, MPI_INTEGER) ! type line
  call old_style()
  call temporaries()
  deallocate(line)
  call MPI_Finalize(e)
end program
