import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Keeps compiled Java code busy for a second of processor time. */
public class Work {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    public static void main(String[] arguments) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + 1_000_000_000L, sum = 0;
        while (threads.getCurrentThreadCpuTime() < end)
            sum += fib(32);
        System.out.println(sum);
    }
}
