/* SPDX-License-Identifier: MIT */
/* The recorder as one piece of code that can run at any address. perfgate fills in the token. */
ENTRY(recorder_attach)
SECTIONS
{
	. = 0;
	.text : {
		HIDDEN(code_start = .);
		. = 32;
		*(.entry)
		*(.text .text.* .rodata .rodata.*)
	}
	.unwanted : { *(.data .data.* .bss .bss.* .got .rela.*) }
	ASSERT(SIZEOF(.unwanted) == 0, "the recorder may have no variable and no relocation")
	ASSERT(recorder_attach == 32, "the entry point follows the token")
	/DISCARD/ : { *(.eh_frame .note.* .comment) }
}
