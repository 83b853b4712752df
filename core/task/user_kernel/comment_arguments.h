// Reads the lines of a description that give a kernel's arguments and data, each after its first word.
#pragma once

#include "core/task/user_kernel/comment_lines.h"
#include "core/task/user_kernel/kernel.h"

namespace ridgeline {

// TYPE NAME[COUNT] = FILL expect ANSWER
void read_buffer(SourceKernel& kernel, const Scope& scope, CommentLine& line, Buffer::Role role);
// TYPE NAME = VALUE
void read_scalar(SourceKernel& kernel, const Scope& scope, CommentLine& line);
// NAME
void read_local(SourceKernel& kernel, CommentLine& line);

} // namespace ridgeline
