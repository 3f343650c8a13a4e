<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="bench" rng-seed="1889669677" xml-format-version="3" catch2-version="3.16.0">
  <TestCase name="Sums" filename="program.cc" line="22">
    <BenchmarkResults name="sum 10" samples="5" resamples="100000" iterations="1125" clockResolution="62.2293" estimatedDuration="309375">
      <!-- All values in nano seconds -->
      <mean value="19.7419" lowerBound="19.6313" upperBound="20.0389" ci="0.95"/>
      <standardDeviation value="0.201667" lowerBound="0.0181333" upperBound="0.261714" ci="0.95"/>
      <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
    </BenchmarkResults>
    <BenchmarkResults name="sum 1000" samples="5" resamples="100000" iterations="17" clockResolution="62.2293" estimatedDuration="324615">
      <!-- All values in nano seconds -->
      <mean value="95527.7" lowerBound="1050.58" upperBound="378899" ci="0.95"/>
      <standardDeviation value="188916" lowerBound="4.37552" upperBound="231387" ci="0.95"/>
      <outliers variance="0.799489" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
    </BenchmarkResults>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="Names: of a test case that is so long that the console has to wrap it onto a second line" filename="program.cc" line="27">
    <Section name="outer" filename="program.cc" line="28">
      <Section name="inner" filename="program.cc" line="29">
        <BenchmarkResults name="a name that is wrapped between two of its words" samples="5" resamples="100000" iterations="900" clockResolution="62.2293" estimatedDuration="310500">
          <!-- All values in nano seconds -->
          <mean value="18.6484" lowerBound="18.3144" upperBound="19.5749" ci="0.95"/>
          <standardDeviation value="0.623139" lowerBound="0.0371849" upperBound="0.796356" ci="0.95"/>
          <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
        </BenchmarkResults>
        <BenchmarkResults name="a_name_that_is_wrapped_inside_its_only_word" samples="5" resamples="100000" iterations="365" clockResolution="62.2293" estimatedDuration="310250">
          <!-- All values in nano seconds -->
          <mean value="40.8833" lowerBound="38.8132" upperBound="43.1288" ci="0.95"/>
          <standardDeviation value="2.47255" lowerBound="1.59365" upperBound="3.36218" ci="0.95"/>
          <outliers variance="0.165825" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
        </BenchmarkResults>
        <BenchmarkResults name="lookup/std::unordered_map&lt;std::string,std::vector&lt;int>>/1000" samples="5" resamples="100000" iterations="376" clockResolution="62.2293" estimatedDuration="310200">
          <!-- All values in nano seconds -->
          <mean value="62.133" lowerBound="61.5096" upperBound="62.9287" ci="0.95"/>
          <standardDeviation value="0.793272" lowerBound="0.422993" upperBound="1.21562" ci="0.95"/>
          <outliers variance="0.16" lowMild="0" lowSevere="1" highMild="0" highSevere="1"/>
        </BenchmarkResults>
        <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
      </Section>
      <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
    </Section>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="Faults" filename="program.cc" line="37">
    <BenchmarkResults name="before" samples="5" resamples="100000" iterations="1070" clockResolution="62.2293" estimatedDuration="310300">
      <!-- All values in nano seconds -->
      <mean value="24.0247" lowerBound="23.8972" upperBound="24.3802" ci="0.95"/>
      <standardDeviation value="0.239384" lowerBound="0.00747664" upperBound="0.302638" ci="0.95"/>
      <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
    </BenchmarkResults>
    <Warning filename="program.cc" line="39">
      a message between two rows
    </Warning>
    <BenchmarkResults name="after" samples="5" resamples="100000" iterations="689" clockResolution="62.2293" estimatedDuration="310050">
      <!-- All values in nano seconds -->
      <mean value="658.89" lowerBound="28.6929" upperBound="2548.35" ci="0.95"/>
      <standardDeviation value="1259.73" lowerBound="0.498684" upperBound="1543.19" ci="0.95"/>
      <outliers variance="0.799453" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
    </BenchmarkResults>
    <BenchmarkResults name="throws">
      <failed message="no input"/>
    </BenchmarkResults>
    <Expression success="false" filename="program.cc" line="39">
      <Original>
        {Unknown expression after the reported line}
      </Original>
      <Expanded>
        {Unknown expression after the reported line}
      </Expanded>
      <Exception filename="program.cc" line="39">
        no input
      </Exception>
    </Expression>
    <OverallResult success="false" skips="0"/>
  </TestCase>
  <OverallResults successes="0" failures="1" expectedFailures="0" skips="0"/>
  <OverallResultsCases successes="2" failures="1" expectedFailures="0" skips="0"/>
</Catch2TestRun>
