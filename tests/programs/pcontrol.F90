! SPDX-License-Identifier: MIT
! Makes 100 marks with profiling on. BINDING is an MPI module; without it, mpif.h is used.
program pcontrol
#ifdef BINDING
  use BINDING
#else
  include 'mpif.h'
#endif
  integer :: error
  call MPI_Init(error)
  call mark(3)
  call MPI_Pcontrol(1)
  call mark(60)
  call MPI_Pcontrol(2)
  call mark(40)
  call MPI_Pcontrol(0)
  call mark(7)
  call MPI_Finalize(error)
contains
  subroutine mark(count)
    interface
      subroutine getppid() bind(c)
      end subroutine
    end interface
    integer :: count, i
    do i = 1, count
      call getppid()
    end do
  end subroutine
end program
