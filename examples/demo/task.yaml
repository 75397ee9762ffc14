name: science
types:
  chemical: chemical element or compound
  disease: disease
  organism: animal, plant or microbe
  scientist: scientist or inventor
  spacecraft: spacecraft or space mission
examples:
  - "[Marie Curie](scientist) isolated [radium](chemical) in Paris in 1910."
  - "[Penicillin](chemical), which [Fleming](scientist) found in a [mould](organism), cures [syphilis](disease)."
  - "NASA launched [Voyager 1](spacecraft) from Florida, and it found [methane](chemical) on Titan."
  - "[Malaria](disease) is carried by [mosquitoes](organism), as [Ronald Ross](scientist) showed."
  - "President Reagan watched as [Columbia](spacecraft) landed in California."
  - "[Bacteria](organism) in the roots of [clover](organism) turn [nitrogen](chemical) into [ammonia](chemical)."
  - "The crew of [Soyuz 9](spacecraft) was screened for [measles](disease) and [heart disease](disease)."
  - "The cells of the engine lose heat and pressure, so the company rebuilt it."
