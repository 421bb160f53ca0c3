!mod$ v1 sum:4c66e33317dcee61
module m
contains
subroutine add(x,v)
real(8)::x
real(8)::v
end
end
