package dev.tidemark.benchmarks;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

/**
 * A reading of both clocks, or the time between two, in milliseconds. CPU time is the whole process's, so it includes garbage
 * collection and helper threads. It comes from C's {@code clock}, because the JDK's figure moves in steps of 10 ms.
 */
record Clock(double cpu, double wall)
{
    static final Clock ZERO = new Clock(0, 0);

    private static final MethodHandle CPU_MICROS = Linker.nativeLinker()
            .downcallHandle(Linker.nativeLinker().defaultLookup().findOrThrow("clock"), FunctionDescriptor.of(JAVA_LONG));

    static Clock now()
    {
        try {
            return new Clock((long) CPU_MICROS.invokeExact() / 1e3, System.nanoTime() / 1e6);
        }
        catch (Throwable e) {
            throw new IllegalStateException("Cannot read the CPU clock", e);
        }
    }

    Clock elapsed()
    {
        Clock now = now();
        return new Clock(now.cpu - cpu, now.wall - wall);
    }

    Clock plus(Clock other)
    {
        return new Clock(cpu + other.cpu, wall + other.wall);
    }

    Clock dividedBy(int count)
    {
        return new Clock(cpu / count, wall / count);
    }
}
