using System;
using System.Linq;
using System.Reflection;

/// <summary>Runs each public static void method without parameters of each class named ...Tests. An argument filters by Class.Method.</summary>
public static class TestMain
{
    public static int Main(string[] args)
    {
        var tests = typeof(TestMain).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests")).OrderBy(type => type.Name)
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            .Where(test => test.ReturnType == typeof(void) && test.GetParameters().Length == 0)
            .Where(test => args.Length == 0 || NameOf(test).Contains(args[0])).ToList();
        int failed = 0;
        foreach (var test in tests)
        {
            try
            {
                test.Invoke(null, null);
                Console.WriteLine("ok   " + NameOf(test));
            }
            catch (TargetInvocationException failure)
            {
                failed++;
                Console.WriteLine("FAIL " + NameOf(test) + ": " + failure.InnerException);
            }
        }
        Console.WriteLine(tests.Count + " tests, " + failed + " failed");
        return failed == 0 && tests.Count > 0 ? 0 : 1;
    }

    static string NameOf(MethodInfo test) => test.DeclaringType.Name + "." + test.Name;
}
