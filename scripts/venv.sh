# Sourced by the other scripts. Sets `bin` to the folder of the environment's programs, from the root.
case $(uname -s) in
MINGW* | MSYS*) bin=.venv/Scripts ;;
*) bin=.venv/bin ;;
esac
