/* lua.exe or luac.exe. COMMAND names the function in the DLL that does the work. */
int COMMAND(int count, char **arguments);

int main(int count, char **arguments) { return COMMAND(count, arguments); }
