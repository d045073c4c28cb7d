/* Code that most processes never run, gathered so that the system need not map it for them. It maps the
   pages around each one that runs, so scattered code would all count towards a process's memory. */
SECTIONS
{
  .text.seldom : {
    *(.text.*5codes7counted*)
    *(.text.*3lua5chunk* .text.*3lua8bytecode6verify* .text.*3lua8bytecode8describe*)
    *(.text.*3lua6stdlib2io* .text.*3lua6stdlib2os* .text.*3lua6stdlib4utf8* .text.*3lua6stdlib5debug*)
    *(.text.*3lua6stdlib7package* .text.*3lua6stdlib6string4pack* .text.*3lua6stdlib6string11pack_format*)
  }
}
