! What only Fortran has: texts with blanks, indices from 1, integer attributes and the default integers of MPI 1.
program texts
  implicit none
  include 'mpif.h'
  integer :: error, info, length, key, copy, index, count, pair, requests(2), indices(2), status(MPI_STATUS_SIZE)
  integer :: word, extent
  integer(MPI_ADDRESS_KIND) :: value
  logical :: flag
  character(12) :: text
  call MPI_Init(error)
  call MPI_Info_create(info, error)
  call MPI_Info_set(info, ' colour  ', 'red   ', error)
  text = 'untouched'
  call MPI_Info_get(info, 'shape', 12, text, flag, error)
  if (flag .or. text /= 'untouched') error stop 1
  call MPI_Info_get(info, 'colour', 12, text, flag, error)
  if (.not. flag .or. text /= 'red') error stop 2
  call MPI_Info_free(info, error)
  call MPI_Comm_get_name(MPI_COMM_SELF, text, length, error)
  if (info /= MPI_INFO_NULL .or. text /= 'MPI_COMM_SEL' .or. length /= 13) error stop 3

  requests(1) = MPI_REQUEST_NULL
  call MPI_Irecv(word, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, requests(2), error)
  call MPI_Waitany(2, requests, index, status, error)
  if (index /= 2 .or. status(MPI_SOURCE) /= MPI_PROC_NULL .or. requests(2) /= MPI_REQUEST_NULL) error stop 4
  call MPI_Ibarrier(MPI_COMM_SELF, requests(1), error)
  call MPI_Waitsome(2, requests, count, indices, MPI_STATUSES_IGNORE, error)
  if (count /= 1 .or. indices(1) /= 1) error stop 5

  call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0, error)
  call MPI_Attr_put(MPI_COMM_SELF, key, -7, error)
  call MPI_Comm_dup(MPI_COMM_SELF, copy, error)
  call MPI_Comm_get_attr(copy, key, value, flag, error)
  if (.not. flag .or. value /= -7) error stop 6
  call MPI_Comm_free(copy, error)
  call MPI_Attr_get(MPI_COMM_WORLD, MPI_HOST, word, flag, error)
  if (word /= MPI_PROC_NULL) error stop 7

  call MPI_Type_struct(2, [1, 1], [0, 8], [MPI_INTEGER, MPI_DOUBLE_PRECISION], pair, error)
  call MPI_Type_extent(pair, extent, error)
  call MPI_Type_free(pair, error)
  call MPI_Sizeof(value, length, error)
  if (extent /= 16 .or. length /= 8 .or. MPI_Aint_add(value, value) /= -14 .or. MPI_Wtime() < 0) error stop 8
  call MPI_Finalize(error)
end program
