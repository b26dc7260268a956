"""Checks a Kerberos token on standard input with the GSSAPI library that the argument names.

It is a program because the tests' drivers load Kerberos libraries of their own, which do not mix.
"""

import ctypes
import sys


class Buffer(ctypes.Structure):
    _fields_ = (("length", ctypes.c_size_t), ("value", ctypes.c_void_p))


gss, token = ctypes.CDLL(sys.argv[1]), sys.stdin.buffer.read()
given = Buffer(len(token), ctypes.cast(token, ctypes.c_void_p))
minor, context, client = ctypes.c_uint32(), ctypes.c_void_p(), ctypes.c_void_p()
answer, name, ref = Buffer(), Buffer(), ctypes.byref
inputs, outputs = [None, ref(given), None], [ref(client), None, ref(answer), None, None, None]
assert gss.gss_accept_sec_context(ref(minor), ref(context), *inputs, *outputs) == 0
assert gss.gss_display_name(ref(minor), client, ref(name), None) == 0
for each in (name, answer):
    print(ctypes.string_at(each.value, each.length).hex())
