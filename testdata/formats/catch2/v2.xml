<?xml version="1.0" encoding="UTF-8"?>
<Catch name="bench2">
  <Group name="bench2">
    <TestCase name="Sums" filename="program.cc" line="22">
      <BenchmarkResults name="sum 10" samples="5" resamples="100000" iterations="2720" clockResolution="77.4368" estimatedDuration="380800">
        <!--All values in nano seconds-->
        <mean value="26.4393" lowerBound="25.6968" upperBound="28.556" ci="0.95"/>
        <standardDeviation value="1.43323" lowerBound="0.0151774" upperBound="1.80272" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="sum 1000" samples="5" resamples="100000" iterations="55" clockResolution="77.4368" estimatedDuration="393250">
        <!--All values in nano seconds-->
        <mean value="1386.68" lowerBound="1380.01" upperBound="1393.99" ci="0.95"/>
        <standardDeviation value="7.98249" lowerBound="5.71731" upperBound="10.2611" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="Names: of a test case that is so long that the console has to wrap it onto a second line" filename="program.cc" line="27">
      <Section name="outer" filename="program.cc" line="28">
        <Section name="inner" filename="program.cc" line="29">
          <BenchmarkResults name="a name that is wrapped between two of its words" samples="5" resamples="100000" iterations="2470" clockResolution="77.4368" estimatedDuration="382850">
            <!--All values in nano seconds-->
            <mean value="20.4667" lowerBound="20.3263" upperBound="20.865" ci="0.95"/>
            <standardDeviation value="0.267701" lowerBound="0.0134242" upperBound="0.337772" ci="0.95"/>
            <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
          </BenchmarkResults>
          <BenchmarkResults name="a_name_that_is_wrapped_inside_its_only_word" samples="5" resamples="100000" iterations="1740" clockResolution="77.4368" estimatedDuration="382800">
            <!--All values in nano seconds-->
            <mean value="45.3356" lowerBound="37.2861" upperBound="69.4705" ci="0.95"/>
            <standardDeviation value="16.0905" lowerBound="0.00727505" upperBound="19.7145" ci="0.95"/>
            <outliers variance="0.784123" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
          </BenchmarkResults>
          <BenchmarkResults name="lookup/std::unordered_map&lt;std::string,std::vector&lt;int>>/1000" samples="5" resamples="100000" iterations="1239" clockResolution="77.4368" estimatedDuration="384090">
            <!--All values in nano seconds-->
            <mean value="42.9314" lowerBound="42.0323" upperBound="44.8541" ci="0.95"/>
            <standardDeviation value="1.39591" lowerBound="0.165045" upperBound="1.81448" ci="0.95"/>
            <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="1" highSevere="0"/>
          </BenchmarkResults>
          <OverallResults successes="0" failures="0" expectedFailures="0"/>
        </Section>
        <OverallResults successes="0" failures="0" expectedFailures="0"/>
      </Section>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="Faults" filename="program.cc" line="37">
      <BenchmarkResults name="before" samples="5" resamples="100000" iterations="2377" clockResolution="77.4368" estimatedDuration="380320">
        <!--All values in nano seconds-->
        <mean value="21.3737" lowerBound="21.2549" upperBound="21.7175" ci="0.95"/>
        <standardDeviation value="0.231026" lowerBound="0.00357569" upperBound="0.288951" ci="0.95"/>
        <outliers variance="0.16" lowMild="1" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <Warning>
        a message between two rows
      </Warning>
      <BenchmarkResults name="after" samples="5" resamples="100000" iterations="2428" clockResolution="77.4368" estimatedDuration="376340">
        <!--All values in nano seconds-->
        <mean value="20.5666" lowerBound="20.4362" upperBound="20.9479" ci="0.95"/>
        <standardDeviation value="0.254711" lowerBound="0.00520968" upperBound="0.317384" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="throws">
        <failed message="no input"/>
      </BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <OverallResults successes="0" failures="0" expectedFailures="0"/>
    <OverallResultsCases successes="3" failures="0" expectedFailures="0"/>
  </Group>
  <OverallResults successes="0" failures="0" expectedFailures="0"/>
  <OverallResultsCases successes="3" failures="0" expectedFailures="0"/>
</Catch>
