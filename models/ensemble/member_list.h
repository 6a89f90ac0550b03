/* Every kind of ensemble member. To add one, define `const MemberType NAME_member` in a new file here, and list it. */
#pragma once

/* Members are fitted in this order. They are stored by name, so it may change. */
#define EACH_MEMBER_KIND(KIND)                                                                                         \
    KIND(GP_SHARP, gp_sharp)                                                                                           \
    KIND(GP_SMOOTH, gp_smooth)                                                                                         \
    KIND(SVR, svr)                                                                                                     \
    KIND(NN, nn)                                                                                                       \
    KIND(RIDGE, ridge)                                                                                                 \
    KIND(MEAN, mean)                                                                                                   \
    KIND(FILE, file)

#define MEMBER_ENUMERATOR(upper, lower) MEMBER_##upper,
typedef enum { EACH_MEMBER_KIND(MEMBER_ENUMERATOR) MEMBER_KIND_COUNT } MemberKind;

const char *member_kind_name(MemberKind kind);
