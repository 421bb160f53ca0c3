project('answer', 'c')
# Debian 12's Meson knows no OpenMP after 5.0, and so cannot take it as a dependency.
answer = static_library('answer', 'answer.c')
executable('in_c', 'main.c', link_with: answer)
