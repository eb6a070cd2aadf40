/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Virtual calls reach their overriders, and no other function of the same type. lint: GCC only */
#include "paint.h"

volatile int sink;

struct Sensor {
    virtual void read() {}
    virtual void calibrate() {}
};

struct Named {
    int name = 0;
    virtual void print() {}
};

struct Thermometer : Sensor {
    void read() override
    {
        FRAME(500);
    }
    void calibrate() override;
};

struct Camera : Named, Sensor {
    void print() override
    {
        FRAME(300);
    }
    void read() override
    {
        FRAME(800);
    }
};

struct Unrelated {
    virtual void read()
    {
        FRAME(3000);
    }
};

struct Shared {
    virtual long total(long)
    {
        return 0;
    }
};

struct Sharer : virtual Shared {
    long total(long start) override
    {
        FRAME(700);
        return start;
    }
};

struct Plain {
    APART int member(char, char)
    {
        FRAME(600);
        return 1;
    }
};

Thermometer thermometer;
Camera camera;
Unrelated unrelated;
Sharer sharer;
Plain plain;
Sensor *volatile sensors[] = {&thermometer, &camera};
Unrelated *volatile other = &unrelated;
Shared *volatile shared = &sharer;
int (Plain::*volatile member)(char, char) = &Plain::member;
int (*volatile lambda)(short) = [](short number) {
    FRAME(450);
    return +number;
};

/* One virtual function calls another of the same type, which is no recursion. */
void Thermometer::calibrate()
{
    FRAME(200);
    sensors[1]->read();
    STILL_NEEDED();
}

extern "C" {
APART void by_second_base()
{
    sensors[1]->read();
    sink = 1;
}

APART void by_two_slots()
{
    sensors[0]->calibrate();
    sink = 1;
}

APART void by_virtual_base()
{
    sink = (int)shared->total(1);
}

APART void by_member_pointer()
{
    sink = (plain.*member)(1, 2);
}

APART void by_lambda()
{
    sink = lambda(1);
}
}

int main()
{
    MEASURE(by_second_base);
    MEASURE(by_two_slots);
    MEASURE(by_virtual_base);
    MEASURE(by_member_pointer);
    MEASURE(by_lambda);
    return 0;
}
