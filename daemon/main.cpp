#include "daemon/cli/command_line.h"

int main(int argc, char** argv) {
  return mife::run_command_line(argc, argv);
}
