#include "models/ensemble/member.h"

#define MEMBER_NAME(upper, lower) #lower,
#define MEMBER_ADDRESS(upper, lower) &lower##_member,

const char *member_kind_name(MemberKind kind) {
    static const char *const names[] = {EACH_MEMBER_KIND(MEMBER_NAME)};
    return names[kind];
}

const MemberType *member_type(MemberKind kind) {
    static const MemberType *const types[] = {EACH_MEMBER_KIND(MEMBER_ADDRESS)};
    return types[kind];
}
