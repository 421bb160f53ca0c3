! Stands before Open MPI's, and names all its parts but that of MPI_SIZEOF.
! That one needs REAL128, which flang may lack.
      include 'mpif-config.h'
      include 'mpif-constants.h'
      include 'mpif-externals.h'
      include 'mpif-handles.h'
      include 'mpif-io-constants.h'
      include 'mpif-io-handles.h'
      include 'mpif-sentinels.h'
