/* console LUA: checks the exit statuses of lua.exe, its prompt on a pipe, and Ctrl-C. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

static const char *lua;
static int failures;

/* Runs it with `input`. With `interrupts`, its first output is the moment for Ctrl-C. */
static void expect(const char *arguments, const char *input, int interrupts, DWORD status, const char *text) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
  STARTUPINFOA start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
  PROCESS_INFORMATION child;
  HANDLE to_child, from_child;
  char command[1024], output[4096] = "";
  DWORD count, length = 0, actual;
  CreatePipe(&start.hStdInput, &to_child, &inherited, 0);
  CreatePipe(&from_child, &start.hStdOutput, &inherited, 0);
  start.hStdError = start.hStdOutput;
  WriteFile(to_child, input, strlen(input), &count, NULL);
  CloseHandle(to_child);

  snprintf(command, sizeof command, "\"%s\" %s", lua, arguments);
  SetConsoleCtrlHandler(NULL, FALSE);
  if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) exit(2);
  SetConsoleCtrlHandler(NULL, TRUE);
  CloseHandle(start.hStdOutput);
  while (ReadFile(from_child, output + length, sizeof output - 1 - length, &count, NULL) && count) {
    if (interrupts && !length) GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    length += count;
  }
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &actual);
  if (actual != status || !strstr(output, text)) failures++, printf("%s: status %lu, %s\n", command, actual, output);
}

int main(int count, char **arguments) {
  if (count != 2) return 2;
  lua = arguments[1];
  /* Ctrl-C goes to every process on a console, so this one gets its own. */
  FreeConsole();
  AllocConsole();
  expect("-e \"os.exit(300)\"", "", 0, 300, "");
  expect("-e \"error('failed')\"", "", 0, 1, "failed\r\nstack traceback:");
  expect("-", "print(1 + 1)", 0, 0, "2\r\n");
  expect("-i", "x = 6\nprint(x * 7)\n", 0, 0, "> > 42\r\n> \r\n");
  expect("-e \"print() io.flush() while true do end\"", "", 1, 1, "interrupted!");
  return failures != 0;
}
